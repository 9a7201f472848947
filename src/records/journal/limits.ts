/** In tokens. The dashboard's is a hard limit; the others bind Baton, and are advice to people. */
export const BUDGETS = { dashboard: 5000, log: 2000, branch: 3000 } as const;
