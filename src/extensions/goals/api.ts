export { describeProjection, describeSize } from './draft-text.ts';
export { type DraftView, faultsOf, getDraft } from './drafts.ts';
