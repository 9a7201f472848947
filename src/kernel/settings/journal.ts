import * as z from 'zod';

export const journalSettings = {
  journal: z
    .object({
      session_logs: z
        .boolean()
        .default(true)
        .describe('Write a log in .agents/sessions/ when a session ends.'),
      branch_handoffs: z
        .boolean()
        .default(true)
        .describe('Write handoffs made on a branch to .agents/handoffs/BRANCH/.'),
      adr_folders: z
        .array(z.string().trim().min(1))
        .default(['.agents/architecture', 'docs/adr', 'docs/adrs', 'docs/decisions', 'doc/adr'])
        .describe('Where the dashboard looks for architecture decision records.'),
      compress_on_phase_change: z
        .boolean()
        .default(false)
        .describe('Also compress docs/STATUS.md when a handoff or a plan enters a new phase.'),
    })
    .prefault({})
    .describe('What Baton keeps in git: session logs, branch handoffs and generated pages.'),
};
