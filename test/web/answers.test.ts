import { expect, test } from 'vitest';
import { LOGGED } from '../rollbacks/deployment.ts';
import { refusal } from '../support/project.ts';
import { barriersOn, button, newSite, QUESTION } from './browser.ts';

const option = (within, name: string) =>
  within.getByRole('radio', { name: new RegExp(`^${name}`) });
const cardOf = (page, name) => page.getByRole('article', { name });
const noteOn = (card) => card.getByRole('textbox', { name: /note/ });

test('an answer stays with its rollback, and is refused once the question has changed', async () => {
  const { project, queue, open } = await newSite({ settings: { rollback: { command: LOGGED } } });
  const request = (from_version, to_version) =>
    queue.call('request_rollback', { trigger: 'p0_bug', from_version, to_version });
  await request('v2', 'v1');
  const page = await open('/rollbacks');
  await option(page, 'approve').check();
  await noteOn(page).fill('Checkout is down.');

  await request('v9', 'v8');
  await page.getByText('has come since you opened this page').waitFor();
  await cardOf(page, /v2 → v1/).waitFor();
  const retarget = async (route) => {
    await queue.call('update_rollback', { rollback_id: 'ROLLBACK-001', to_version: 'v0' });
    await route.continue();
  };
  await page.route('**/answer_decision', retarget, { times: 1 });
  await button(page, 'Send answer').click();

  const withdrawn = cardOf(page, /v2 → v1/);
  await withdrawn.getByText('The target changed.').waitFor();
  await withdrawn.getByText('Checkout is down.').waitFor();
  const asked = cardOf(page, /v2 → v0/);
  expect(await noteOn(asked).inputValue()).toBe('');
  expect(await option(asked, 'approve').isChecked()).toBe(false);
  expect(project.exists('.git/runs')).toBe(false);

  await option(asked, 'approve').check();
  await noteOn(asked).fill('Further back, then.');
  await button(asked, 'Send answer').click();
  await asked.getByText('Answered by admin').waitFor();
  await asked.getByText('Further back, then.').waitFor();
  await expect.poll(() => project.exists('.git/runs') && project.read('.git/runs')).toBe('v2>v0\n');

  await page.getByRole('link', { name: 'Needs you' }).click();
  await cardOf(page, /v9 → v8/)
    .getByRole('link', { name: 'ROLLBACK-002' })
    .click();
  await page.getByRole('heading', { name: 'ROLLBACK-002' }).waitFor();
});

test("a gate's conditions and note reach the brief, and its card keeps the whole answer", async () => {
  const { queue, open } = await newSite();
  await queue.add('build', { gate_dependency: 'G1' });
  await queue.add('ship', { gate_dependency: 'G2' });
  const page = await open();
  const approve = async (gate: string, note: string) => {
    await queue.call('request_gate', { gate });
    const card = cardOf(page, `Approve gate ${gate}`);
    await option(card, 'approve').check();
    await card.getByLabel('Conditions').fill('No new dependencies\n\nKeep the old API');
    await noteOn(card).fill(note);
    await button(card, 'Send answer').click();
    return card;
  };

  await (await approve('G1', 'Only on weekdays')).waitFor({ state: 'detached' });
  const { brief } = await queue.take('ann');
  expect(brief).toMatch(/- No new dependencies\n- Keep the old API\n.*Only on weekdays/);

  await queue.call('create_escalation', QUESTION);
  const obstructed = await approve('G2', 'That question is for later');
  await button(obstructed, 'Approve anyway, for this reason').click();
  await obstructed.waitFor({ state: 'detached' });

  await button(page, 'Answered').click();
  const answered = cardOf(page, 'Approve gate G2');
  await expect
    .poll(() => answered.locator('.notice').textContent())
    .toMatch(
      /by admin.*Approve.*No new dependencies.*Keep the old API.*That question is for later/,
    );
  await cardOf(page, 'Approve gate G1').getByText('Only on weekdays').waitFor();
  expect(await barriersOn(page)).toEqual([]);
  await answered.getByRole('link', { name: 'the tasks behind G2' }).click();
  await expect.poll(() => page.locator('a.card strong').allTextContents()).toEqual(['Do ship']);
});

test('words alone settle neither a failed task nor a failed rollback', async () => {
  const { queue, open } = await newSite({ settings: { rollback: { command: 'exit 3' } } });
  await queue.add('spent');
  while ((await queue.take('ann')).task_id) await queue.fail('spent');
  await queue.call('report_health', { version: 'v1' });
  await queue.call('report_health', { version: 'v2', data_corruption: true });
  const page = await open();

  const { decisions } = await queue.call('list_decisions', {});
  expect(decisions.map(({ topic }) => topic)).toEqual(['rollback_failure', 'task_spent']);
  for (const { decision_id, summary } of decisions) {
    const card = cardOf(page, summary);
    await noteOn(card).fill('Cancel this');
    expect(await button(card, 'Send answer').isDisabled()).toBe(true);
    const refused = await refusal(
      queue.call('answer_decision', { decision_id, option: 'Cancel this' }),
    );
    expect(refused.message).toMatch(/choose retry, (handled, dismiss|cancel, fail)\./);
  }

  await page.getByRole('navigation').getByRole('link', { name: 'Board' }).click();
  await page.locator('a.card').getByText('3 failed runs').waitFor();
  await page.goBack();
  await option(page, 'cancel').check();
  await button(cardOf(page, /^spent/), 'Send answer').click();
  await expect.poll(async () => (await queue.get('spent')).status).toBe('cancelled');
});

test('a choice can be taken back, outlasts Back and a reload, and is sent once', async () => {
  const { queue, open } = await newSite();
  await queue.call('create_escalation', QUESTION);
  const { escalation_id } = await queue.call('create_escalation', {
    ...QUESTION,
    summary: 'Which queue?',
  });
  const page = await open();
  const card = cardOf(page, QUESTION.summary);
  await option(card, 'postgres').check();
  await noteOn(card).fill('Neither, for now.');

  await page.getByRole('link', { name: 'Sessions' }).click();
  await page.goBack();
  await page.reload();
  expect(await noteOn(card).inputValue()).toBe('Neither, for now.');
  expect(await option(card, 'postgres').isChecked()).toBe(true);
  await button(card, 'Clear the choice').click();
  const sent = [];
  page.on(
    'request',
    (request) => request.url().endsWith('answer_decision') && sent.push(request.postDataJSON()),
  );
  await button(card, 'Send answer').dblclick();
  await card.waitFor({ state: 'detached' });
  expect(sent).toEqual([{ decision_id: 'ESC-001', answer: 'Neither, for now.' }]);

  const overtaken = cardOf(page, 'Which queue?');
  await noteOn(overtaken).fill('Half a thought');
  await queue.call('answer_decision', { decision_id: escalation_id, option: 'sqlite' });
  await overtaken.getByText('It was closed before you sent this').waitFor();
  await overtaken.getByText('Half a thought').waitFor();
  await button(overtaken, 'Discard').click();
  await overtaken.waitFor({ state: 'detached' });
});

test('an assessment is headed by the course that was chosen', async () => {
  const { queue, open } = await newSite();
  await queue.call('start_parallel_assessment', { agents: ['QA'] });
  await queue.call('submit_assessment_result', { agent: 'QA', score: 9 });
  const page = await open();
  await page
    .getByRole('article')
    .getByRole('link', { name: /^ASSESS/ })
    .click();
  const heading = page.locator('.headline .badge');
  await heading.getByText('Maintain').waitFor();

  await option(page, 'rewrite').check();
  await button(page, 'Send answer').click();

  await heading.getByText('Rewrite').waitFor();
  await page.getByText('A person chose this over Maintain').waitFor();
});
