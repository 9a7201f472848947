export { describeProjection, describeSize } from './draft-text.ts';
export { type DraftView, faultsOf, getDraft, viewDraft } from './drafts.ts';
export {
  acceptDraft,
  isBeingPlanned,
  MOST_RETURNS,
  openGoals,
  refuseDraft,
  requireHeldGoal,
  stateGoal,
  takeGoal,
  whilePlanning,
} from './planning.ts';
