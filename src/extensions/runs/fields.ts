import * as z from 'zod';
import { name } from '../../engine/fields.ts';

export const runId = name.describe("A run's id or number. Default: the one that is going on.");

export const workers = z.int().min(1).max(64).describe('How many agents work at once.');

export const budget = z.number().positive();

/** A goal goes whole into the planner's prompt. A longer text belongs in the repository. */
const MOST_GOAL_CHARACTERS = 100_000;

export const goal = z
  .string()
  .trim()
  .min(1)
  .max(MOST_GOAL_CHARACTERS)
  .describe(
    'What to achieve. A planner turns it into a draft plan, and the run keeps to that plan.',
  );
