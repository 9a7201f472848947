export { type HandoffVerdict, validateHandoff } from './agents/handoffs/api.ts';
export type { Progress } from './engine/context.ts';
export type { Role } from './engine/operation.ts';
export {
  type Hub,
  type HubOptions,
  type OperationInput,
  type OperationName,
  type OperationResult,
  openHub,
} from './frontends/library.ts';
export { BatonError, type ErrorKind } from './kernel/errors.ts';
export type {
  DifficultyProfile,
  HandoffStats,
  IncidentReport,
  StatsDiscrepancy,
  StatsValidationResult,
} from './store/schema/session-shapes.ts';
