import { defineOperation } from '../../engine/operation.ts';
import { exportRequest, exportResult, importReport, importRequest } from './schemas.ts';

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

export const exportPlan = defineOperation({
  name: 'export_plan',
  description: 'Write the tasks as a plan file, a Markdown checklist or CSV.',
  role: 'viewer',
  input: exportRequest,
  output: exportResult,
  async handler(ctx, request) {
    const { runExport } = await import('./exporting.ts');
    return runExport(ctx, request);
  },
});
