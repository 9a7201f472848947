/** One pattern that matches whatever any of these does. Their flags are not carried over. */
export function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'));
}
