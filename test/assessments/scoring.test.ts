import { expect, test } from 'vitest';
import { onEachDatabase, refusal } from '../support/project.ts';
import { assessing } from './assessing.ts';

/** Weighted 1.2, 1.5, 1, 0.8, 0.5 and 0.5, which is 5.5 in all. */
const SIX = ['Architect', 'Security', 'QA', 'DevOps', 'Frontend', 'Backend'];

const EDGES = [
  { scores: [10, 10, 10, 10, 10, 10], points: 55, mean: 10, band: 'MAINTAIN' },
  { scores: [8, 8, 8, 8, 8, 8], points: 44, mean: 8, band: 'MAINTAIN' },
  { scores: [9, 8, 6, 9, 8, 8], points: 44, mean: 8, band: 'MAINTAIN' },
  { scores: [8, 8, 8, 8, 8, 7.99], points: 43.995, mean: 7.99, band: 'ENHANCE' },
  { scores: [8, 8, 8, 8, 8, 7], points: 43.5, mean: 7.91, band: 'ENHANCE' },
  { scores: [7, 6, 4, 7, 6, 6], points: 33, mean: 6, band: 'ENHANCE' },
  { scores: [6, 6, 6, 6, 6, 5.99], points: 32.995, mean: 5.99, band: 'REFACTOR' },
  { scores: [5, 4, 2, 5, 4, 4], points: 22, mean: 4, band: 'REFACTOR' },
  { scores: [4, 4, 4, 4, 4, 3.99], points: 21.995, mean: 3.99, band: 'REWRITE' },
  { scores: [1, 1, 1, 1, 1, 1], points: 5.5, mean: 1, band: 'REWRITE' },
  // Security under 4 keeps even a high mean from Maintain.
  { scores: [10, 4, 10, 10, 10, 10], points: 46, mean: 8.36, band: 'MAINTAIN' },
  { scores: [10, 3.99, 10, 10, 10, 10], points: 45.985, mean: 8.36, band: 'ENHANCE' },
];

const NEXT_PHASES = {
  MAINTAIN: 'maintenance',
  ENHANCE: 'planning',
  REFACTOR: 'planning',
  REWRITE: 'architecture',
};

onEachDatabase('the weighted score', (database) => {
  test('matches the worked values at and just under every edge of a band', async () => {
    // The seventh never finishes, and so must not weigh in.
    const { submit, aggregate } = await assessing([...SIX, 'Data'], { database });
    for (const { scores, points, mean, band } of EDGES) {
      for (const [index, agent] of SIX.entries()) await submit(agent, scores[index]);
      expect(await aggregate(), `${scores} make ${points} points`).toMatchObject({
        aggregated_score: mean,
        recommendation: band,
        next_phase: NEXT_PHASES[band],
      });
    }
  });
});

test('roles are known as people write them, and each has one seat', async () => {
  const { started, submit } = await assessing([
    'software architect',
    'Security Engineer',
    'Security',
    'qa_engineer',
    'SRE',
    'Senior Front-end Dev',
    'backend-developer',
    'Data Engineer',
    'ML Engineer',
  ]);

  expect(started.assessors.map(({ weight }) => weight)).toEqual([1.2, 1.5, 1, 0.8, 0.5, 0.5, 1, 1]);
  expect((await submit('Frontend Dev', 7)).agent).toBe('Senior Front-end Dev');
  expect((await submit('ML', 7)).agent).toBe('ML Engineer');
});

test('an unknown role is refused with the known ones, unless it has a weight', async () => {
  const { call, submit, aggregate } = await assessing(['QA']);
  const start = (fields) => call('start_parallel_assessment', { restart: true, ...fields });

  const unknown = await refusal(start({ agents: ['QA', 'Secruity'] }));
  expect(unknown).toMatchObject({ code: 'UNKNOWN_ROLE' });
  expect(unknown.message).toMatch(/Architect, Security Engineer.*Did you mean/);
  const stray = await refusal(start({ agents: ['QA'], weights: { Legal: 2 } }));
  expect(stray.message).toContain('"Legal" is not among the assessors');

  await start({ agents: ['QA', 'Legal'], weights: { Legal: 3 } });
  await submit('QA', 9);
  await submit('legal', 5);
  expect(await aggregate()).toMatchObject({
    assessment_id: 'ASSESS-002',
    aggregated_score: 6,
    scores_by_section: { quality: 9, legal: 5 },
  });
});

test('a bad result is refused, and leaves its assessor awaited', async () => {
  const { call, submit, status } = await assessing(['QA']);

  for (const score of [0, 0.99, 10.01, -7, undefined]) {
    expect((await refusal(submit('QA', score))).message).toMatch(/^score/);
  }
  expect((await refusal(submit('Security', 7))).code).toBe('ASSESSOR_NOT_FOUND');
  expect((await refusal(call('submit_assessment_result', { score: 7 }))).message).toMatch(/^agent/);
  const wordless = submit('QA', 7, { details: { critical_issues: [{ location: 'app.py:3' }] } });
  expect((await refusal(wordless)).message).toMatch(/^description.*app\.py:3/);
  const unfinished = submit('QA', 7, { assessment_handoff: { status: 'failed' } });
  expect((await refusal(unfinished)).code).toBe('ASSESSMENT_UNFINISHED');

  expect(await status()).toMatchObject({ pending: 1, aggregated_score: null });
  expect((await submit('QA', 65, { max_score: 100 })).score).toBe(6.5);
});
