export { createBackup, restoreBackup } from './operations.ts';
