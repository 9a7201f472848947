export {
  assertOpen,
  findDecision,
  lookUpDecision,
  openDecisions,
  promoteDecision,
  type Resolution,
  raiseDecision,
  requireDecision,
  resolveDecision,
  withdrawDecision,
} from './records.ts';
export {
  DECISION_KINDS,
  type DecisionView,
  decisionImpact,
  decisionOption,
  decisionOutcome,
  decisionView,
  describeOutcome,
  LEVELS,
  SEVERITIES,
  viewDecision,
} from './views.ts';
