export { findGate, knownGates, labelOf } from './catalogue.ts';
export { checkGate, type GateReport, listGates, reopenGate, requestGate } from './operations.ts';
export { exemptFromGate, isGateApproved } from './records.ts';
export { decideGate, type GateVerdict } from './verdicts.ts';
export type { GateView } from './views.ts';
