export { getBrief } from './operations.ts';
