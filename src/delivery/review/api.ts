export { placeOf } from './comments.ts';
export { approveWork, reviseWork } from './operations/person.ts';
export { getReview, listReviews, type ReviewDetail } from './operations/read.ts';
export { openReviews } from './records.ts';
export type { RoundView, VerdictView, WaitingReview } from './views.ts';
