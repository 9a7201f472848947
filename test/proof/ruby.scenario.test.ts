import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { placesOf, shop } from './shop.ts';

const hasMinitest = spawnSync('ruby', ['-rminitest', '-e', '']).status === 0;

const TESTS = `require 'minitest/autorun'
require './price'

class PriceTest < Minitest::Test
  def test_doubles
    assert_equal 6, double(3)
  end
end
`;

test.runIf(hasMinitest)('a given Ruby test must pass, and not be renamed away', async () => {
  const project = await shop({
    settings: { checks: { test: 'ruby test/price_test.rb -v' } },
    files: { 'price.rb': 'def double(n) = n + 2\n', 'test/price_test.rb': TESTS },
  });
  await project.start({ kind: 'fix' });
  const { proof } = await project.submit({ 'test/price_test.rb': TESTS.replace('f test_', 'f ') });
  expect(placesOf(proof)).toEqual(
    expect.arrayContaining([
      'old_tests_fail test/price_test.rb:5',
      'fewer_tests test/price_test.rb:5',
    ]),
  );
  const mended = { 'price.rb': 'def double(n) = n * 2\n', 'test/price_test.rb': TESTS };
  expect((await project.submit(mended)).proof).toMatchObject({
    new_tests: 'fail_first',
    flags: [],
  });
});
