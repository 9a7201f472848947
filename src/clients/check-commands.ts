/** Words in which neither a shell nor a client's permission rules see any special meaning. */
const PLAIN = /^[\w@%+=:./ -]+$/;

/** The commands that an agent may run unasked, so that it can try the project's checks. */
export interface CheckCommands {
  /** Checks that are one plain command. More arguments may follow, such as a test's name. */
  open: string[];
  /** The steps of checks like `cd web && npm test`, which are allowed only as they stand. */
  exact: string[];
}

/** Any other check cannot be put safely into a client's rules. `trigger_validation` runs those. */
export function checkCommands(checks: readonly string[]): CheckCommands {
  const chains = checks.map(stepsOf).filter((steps) => steps.every((step) => PLAIN.test(step)));
  return {
    open: chains.filter((steps) => steps.length === 1).flat(),
    exact: chains.filter((steps) => steps.length > 1).flat(),
  };
}

export function isCheckCommand(command: string, { open, exact }: CheckCommands): boolean {
  const isAllowed = (step: string) =>
    exact.includes(step) || open.some((check) => `${step} `.startsWith(`${check} `));
  return stepsOf(command).every((step) => PLAIN.test(step) && isAllowed(step));
}

function stepsOf(command: string): string[] {
  return command.split('&&').map((step) => step.trim());
}
