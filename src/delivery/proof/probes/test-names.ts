/** A runner reports a file that registered no test, or that would not load, as if it were a test. */
export function isFileName(reported: string): boolean {
  return /^\S+\.[cm]?[jt]sx?$/.test(reported);
}

/** A reported test's own name, without the module, class or groups that it may be moved out of. */
export function ownName(reported: string): string {
  const title = reported.split(' > ').at(-1) ?? reported;
  return /^\w+(?:(?:::|[.#])\w+)+(?=\[|$)/.test(title)
    ? title.replace(/^[\w:.#]*[:.#]/, '')
    : title;
}

/** Whether a runner's name for a test means the declared test, or one of its cases. */
export function isNameOf(reported: string, declared: string): boolean {
  if (declared === '') return false;
  if (!/^\w+$/.test(declared)) {
    // A title may be a template.
    const fixedParts = declared.split(/[$#]\{[^}]{0,200}\}|%[a-z#]|\$\w+/);
    return fixedParts.every((part) => reported.includes(part));
  }
  return reported.split(/\W+/).includes(declared);
}
