import { DAY } from '../../kernel/clock.ts';
import { listSome, plural } from '../../kernel/text.ts';
import type { ProjectSize, RepositoryFacts } from '../../store/schema/assessments.ts';
import { ROLES } from './roles.ts';

interface Sizing {
  duration: string;
  /** The end of that duration, which is how long a queued task may wait for a worker. */
  longest: number;
  /** How many of the frontend, backend and data assessors join the four that every project gets. */
  specialists: number;
}

export const SIZINGS: Record<ProjectSize, Sizing> = {
  small: { duration: '1-2 days', longest: 2 * DAY, specialists: 0 },
  medium: { duration: '2-4 days', longest: 4 * DAY, specialists: 2 },
  large: { duration: '1-2 weeks', longest: 14 * DAY, specialists: 3 },
  enterprise: { duration: '2-4 weeks, with an external review', longest: 28 * DAY, specialists: 3 },
};

export function sizeOf(lines: number): ProjectSize {
  if (lines < 10_000) return 'small';
  if (lines < 50_000) return 'medium';
  return lines <= 200_000 ? 'large' : 'enterprise';
}

export function agentsFor({ size, areas }: RepositoryFacts): string[] {
  const relevant = areas.length > 0 ? areas : (['backend'] as const);
  const specialists = size === 'enterprise' ? (['frontend', 'backend', 'data'] as const) : relevant;
  const everywhere = ['architect', 'security', 'qa', 'devops'] as const;
  const roles = [...everywhere, ...specialists.slice(0, SIZINGS[size].specialists)];
  return roles.map((role) => ROLES[role].title);
}

/** The same words for an assessor's brief, the terminal and the report. */
export function describeFacts(facts: RepositoryFacts): [label: string, value: string][] {
  const share = (lines: number) => {
    const percent = Math.round((lines * 100) / facts.lines);
    return percent === 0 ? 'under 1%' : `${percent}%`;
  };
  const languages = facts.languages.map(({ language, lines }) => `${language} ${share(lines)}`);
  const folders = facts.folders.map(({ folder, lines }) => `${folder} ${share(lines)}`);
  const manifests = facts.manifests.map(
    ({ path, dependencies }) => `${path} (${dependencies ?? 'not counted'})`,
  );
  const amount = `${plural(facts.lines, 'line')} in ${plural(facts.source_files, 'source file')}`;
  const tests = `${plural(facts.test_lines, 'line')} in ${plural(facts.test_files, 'file')}`;
  return [
    ['Size', `${facts.size}: ${amount}`],
    ['Languages', listSome(languages, 6) || 'none recognised'],
    ['Folders', listSome(folders, 6) || 'none with source files'],
    ['Tests', facts.test_files > 0 ? tests : 'none found'],
    ['CI', listSome(facts.ci) || 'none found'],
    ['Dependencies', listSome(manifests) || 'no manifest found'],
  ];
}
