import { posix } from 'node:path';
import { unique } from '../../kernel/collections.ts';
import { messageOf } from '../../kernel/errors.ts';
import { listSome } from '../../kernel/text.ts';
import { tryGit } from '../../repo/git.ts';
import { cargo } from './cargo.ts';
import { Folder } from './folder.ts';
import { go } from './go.ts';
import { javascript } from './javascript.ts';
import { makeTargets } from './make.ts';
import { python } from './python.ts';
import { type Checks, inFolder, type Recipe, type Toolchain } from './toolchain.ts';

const TOOLCHAINS = [javascript, cargo, go, python];

/** A manifest in one of these belongs to a sample, a fixture or somebody else's code. */
const NOT_A_PROJECT =
  /(^|\/)([._][^/]*|node_modules|venv|vendor|third[-_]party|fixtures?|testdata|tests?|e2e|examples?|samples?|demos?|playgrounds?|templates?|docs?|bench(marks?|es)?|fuzz)\//;

/** Every task waits for every check, so a repository of more projects needs a person's choice. */
const MOST_PROJECTS = 12;

export interface DetectedSettings {
  checks: Checks;
  setup: string | undefined;
  keep: string[];
  /** Patterns for what the commands leave behind and git does not ignore yet. */
  unignored: string[];
  problems: string[];
}

interface Project extends Recipe {
  toolchain: string;
  folder: Folder;
}

/** The set-up and the checks that a repository's manifests suggest. Nothing is run. */
export async function detectSettings(root: string): Promise<DetectedSettings> {
  const top = await Folder.top(root);
  const problems: string[] = [];
  const found: Project[] = [];
  for (const toolchain of TOOLCHAINS) found.push(...(await findProjects(top, toolchain, problems)));
  found.sort((one, other) => Number(other.folder.path === '.') - Number(one.folder.path === '.'));
  const projects = found.slice(0, MOST_PROJECTS);
  const leftOut = found.slice(MOST_PROJECTS).map(({ folder }) => folder.path);
  if (leftOut.length > 0) {
    problems.push(`There are too many projects to check them all. Left out: ${listSome(leftOut)}.`);
  }

  const checks: Checks = {};
  for (const { toolchain, folder, checks: own } of projects) {
    for (const [name, command] of Object.entries(own)) {
      const isTaken = folder.pathOf(name) in checks;
      checks[folder.pathOf(isTaken ? `${toolchain}-${name}` : name)] = inFolder(
        folder.path,
        command,
      );
    }
  }
  try {
    // A Makefile's target usually wraps the toolchain's command, so it only fills a gap.
    for (const [name, command] of Object.entries(makeTargets(top))) checks[name] ??= command;
  } catch (error) {
    problems.push(notDetected(error));
  }
  const setups = projects.flatMap(({ folder, setup }) => {
    if (setup === undefined) return [];
    return folder.path === '.' ? setup : `(${inFolder(folder.path, setup)})`;
  });
  return {
    checks,
    setup: setups.join(' && ') || undefined,
    keep: projects.flatMap(({ folder, keep = [] }) => keep.map((name) => folder.pathOf(name))),
    unignored: await findUnignored(root, projects),
    problems,
  };
}

async function findProjects(top: Folder, toolchain: Toolchain, problems: string[]) {
  const isManifest = (file: string) =>
    toolchain.manifests.includes(posix.basename(file)) && !NOT_A_PROJECT.test(file);
  const marked = top.files().filter(isManifest).map(posix.dirname);
  // Python needs no manifest: a folder of tests at the top is enough.
  const implied = toolchain === python ? ['.'] : [];
  const paths = unique([...implied, ...marked]).sort((one, other) => depthOf(one) - depthOf(other));

  const projects: Project[] = [];
  for (const folder of paths.map((path) => top.folder(path))) {
    if (projects.some((outer) => covers(outer, folder, toolchain))) continue;
    try {
      const project = { ...(await toolchain.recipeFor(folder)), toolchain: toolchain.name, folder };
      if (folder.path === '.' || hasChecks(project)) projects.push(project);
    } catch (error) {
      problems.push(notDetected(error));
    }
  }
  return projects.filter((project) => hasChecks(project) || project.setup !== undefined);
}

/** A project with no tests, such as one that only holds a formatter, speaks for no folder in it. */
function covers(project: Project, folder: Folder, { lockfiles }: Toolchain): boolean {
  const { folder: outer, members = [], checks } = project;
  if (members.some((member) => outer.pathOf(member) === folder.path)) return true;
  const isInside = outer.path === '.' || folder.path.startsWith(`${outer.path}/`);
  return isInside && 'test' in checks && !lockfiles.some((name) => folder.has(name));
}

function depthOf(path: string): number {
  return path === '.' ? 0 : path.split('/').length;
}

function hasChecks({ checks }: Project): boolean {
  return Object.keys(checks).length > 0;
}

function notDetected(error: unknown): string {
  return `${messageOf(error)} Its checks were not detected.`;
}

async function findUnignored(root: string, projects: Project[]): Promise<string[]> {
  const outputs = projects.flatMap(({ folder, outputs: own = {} }) =>
    Object.entries(own)
      .filter(([pattern]) => !folder.tracks(pattern) && !folder.has(pattern))
      .map(([pattern, sample]) => ({
        // A pattern with a slash inside it is matched only from the top of the repository.
        pattern: /\/./.test(pattern) ? folder.pathOf(pattern) : pattern,
        sample: folder.pathOf(sample),
      })),
  );
  // Git stops at the first path that lies beyond a link, so each is asked about alone.
  const areIgnored = await Promise.all(
    outputs.map(({ sample }) => tryGit(root, ['check-ignore', '-q', '--', sample])),
  );
  const unignored = outputs.filter((_, index) => areIgnored[index] === undefined);
  return unique(unignored.map(({ pattern }) => pattern));
}
