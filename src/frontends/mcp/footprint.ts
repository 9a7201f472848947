/**
 * Each agent has a server of its own, and left alone V8 grows each one's nursery to tens of
 * megabytes, for a speed that nobody would notice. This holds it at the size that it has now.
 */
export function stopNurseryGrowing(): void {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  setFlagsFromString('--semi-space-growth-factor=1');
  // The launcher saves V8's code cache last of all, and a cache is good only under the same flags.
  process.prependOnceListener('exit', () => setFlagsFromString('--semi-space-growth-factor=2'));
}
