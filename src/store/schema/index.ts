import { type AccessTables, accessMigration } from './access.ts';
import { type ActivityTables, activityMigration } from './activity.ts';
import { type AssessmentTables, assessmentsMigration } from './assessments.ts';
import { type CoreTables, coreMigration } from './core.ts';
import { type DecisionTables, decisionsMigration, decisionTermsMigration } from './decisions.ts';
import { type GithubTables, githubMigration } from './github.ts';
import { type GoalTables, goalsMigration } from './goals.ts';
import { type HandoffTables, handoffsMigration } from './handoffs.ts';
import { type IncidentTables, incidentsMigration } from './incidents.ts';
import { type KnowledgeTables, knowledgeMigration } from './knowledge.ts';
import { type LandingTables, landingsMigration } from './landings.ts';
import { type LaunchTables, launchesMigration } from './launches.ts';
import type { Migration } from './migration.ts';
import { type QueueTables, queueMigration } from './queue.ts';
import { type ReviewTables, reviewsMigration } from './reviews.ts';
import { type RollbackTables, rollbacksMigration } from './rollbacks.ts';
import { type RunnerTables, runnerMigration } from './runner.ts';
import { type RunTables, runsMigration } from './runs.ts';
import { type SessionTables, sessionsMigration } from './sessions.ts';
import { type SpecTables, specsMigration } from './specs.ts';
import { type SubmissionTables, submissionsMigration } from './submissions.ts';
import { taskVersionsMigration } from './task-versions.ts';
import { type TrackerTables, trackersMigration } from './trackers.ts';
import { type UpkeepTables, upkeepMigration } from './upkeep.ts';

export interface Tables
  extends CoreTables,
    QueueTables,
    SessionTables,
    IncidentTables,
    DecisionTables,
    KnowledgeTables,
    HandoffTables,
    SpecTables,
    AssessmentTables,
    RollbackTables,
    UpkeepTables,
    RunnerTables,
    RunTables,
    AccessTables,
    TrackerTables,
    ActivityTables,
    ReviewTables,
    GoalTables,
    GithubTables,
    SubmissionTables,
    LaunchTables,
    LandingTables {}

/** The schema's version is the number of these that have run. New steps go at the end. */
export const MIGRATIONS: readonly Migration[] = [
  coreMigration,
  queueMigration,
  sessionsMigration,
  decisionsMigration,
  knowledgeMigration,
  handoffsMigration,
  specsMigration,
  assessmentsMigration,
  rollbacksMigration,
  upkeepMigration,
  runnerMigration,
  accessMigration,
  trackersMigration,
  activityMigration,
  submissionsMigration,
  goalsMigration,
  taskVersionsMigration,
  reviewsMigration,
  landingsMigration,
  runsMigration,
  launchesMigration,
  decisionTermsMigration,
  incidentsMigration,
  githubMigration,
];
