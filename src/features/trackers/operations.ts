import { defineOperation } from '../../engine/operation.ts';
import { importReport, importRequest } from './schemas.ts';

export const importPlan = defineOperation({
  name: 'import_plan',
  description: "Import a plan file or another tool's backlog. Importing it again updates it.",
  role: 'admin',
  input: importRequest,
  output: importReport,
  async handler(ctx, request) {
    const { runImport } = await import('./importing.ts');
    return runImport(ctx, request);
  },
});
