/** Runs one command line, and returns its exit code. */
export async function main(argv: string[]): Promise<number> {
  // `baton list | head` closes the pipe early, which is no failure of ours.
  process.stdout.on('error', () => {});
  const { runCli } = await import('./program.ts');
  return runCli(argv);
}
