#!/usr/bin/env node
const argv = process.argv.slice(2);

// `baton list | head` closes the pipe early, which is no failure of ours.
process.stdout.on('error', () => {});

const { runCli } = await import('./program.ts');
process.exitCode = await runCli(argv);

export {};
