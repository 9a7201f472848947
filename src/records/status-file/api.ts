export { compressStatusFile, writeStatusFile } from './operations.ts';
export { statusCheckout } from './place.ts';
