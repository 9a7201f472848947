import { invalid, invalidArgument } from '../../kernel/errors.ts';
import { didYouMean, oneLine } from '../../kernel/text.ts';

export interface Role {
  title: string;
  /** In hundredths. */
  weight: number;
  section: string;
  focus: string;
  /** Matches a name that `normaliseRoleName` has reduced. */
  pattern: RegExp;
}

export const ROLES = {
  architect: {
    title: 'Architect',
    weight: 120,
    section: 'architecture',
    focus: 'the directory structure, the tech stack, patterns and anti-patterns, and scalability',
    pattern: /^(solutions?|systems?|technical)?architect(s|ure)?$/,
  },
  security: {
    title: 'Security Engineer',
    weight: 150,
    section: 'security',
    focus: 'vulnerabilities, authentication and authorization, data protection, and compliance',
    pattern: /^((application)?security((and)?privacy)?|appsec|infosec)$/,
  },
  qa: {
    title: 'QA Engineer',
    weight: 100,
    section: 'quality',
    focus: 'test coverage, code quality and documentation',
    pattern: /^(qa(test(er|ing)?)?|quality(assurance)?|test(er|ing)?)$/,
  },
  devops: {
    title: 'DevOps Engineer',
    weight: 80,
    section: 'devops',
    focus: 'the CI/CD pipeline, deployment and infrastructure, monitoring and logging',
    pattern: /^((dev)?ops|sre|sitereliability|infrastructure|platform)$/,
  },
  frontend: {
    title: 'Frontend Developer',
    weight: 50,
    section: 'code_quality',
    focus: 'the quality of the UI code, its performance, and accessibility',
    pattern: /^(frontend|ui)$/,
  },
  backend: {
    title: 'Backend Developer',
    weight: 50,
    section: 'code_quality',
    focus: 'API design, the database, and performance',
    pattern: /^(backend|api)$/,
  },
  data: {
    title: 'Data/ML Engineer',
    weight: 100,
    section: 'ai_ml',
    focus: 'data pipelines, data quality, and how the models are evaluated',
    pattern: /^(data|ml|ai|machinelearning|datascien(ce|tist))((and)?(data|ml|ai))?$/,
  },
} satisfies Record<string, Role>;

const SENIORITY_PREFIXES = /^(senior|lead|principal|staff|software)+/;
/** Read backwards from the end, so that the search does not start again at each of many suffixes. */
const JOB_SUFFIXES =
  /$(?<=((?:engineer(?:s|ing)?|dev(?:eloper)?s?|agent|assessor|reviewer|analyst|specialist|lead)+))/;

/** `Senior Front-end Dev` and `frontend_developer` both come to `frontend`. */
function normaliseRoleName(agent: string): string {
  const letters = agent.toLowerCase().replace(/[^\p{Letter}\p{Number}]/gu, '');
  const job = letters.replace(SENIORITY_PREFIXES, '');
  const [, suffixes = ''] = JOB_SUFFIXES.exec(job) ?? [];
  return job.slice(0, job.length - suffixes.length) || letters || agent;
}

export function roleOf(agent: string): Role | undefined {
  const essence = normaliseRoleName(agent);
  return Object.values(ROLES).find(({ pattern }) => pattern.test(essence));
}

/** Data and ML are one role that two engineers may share; any other role has one assessor. */
function isSameAssessor(first: string, second: string): boolean {
  const role = roleOf(first);
  const isSameRole = role !== undefined && role !== ROLES.data && role === roleOf(second);
  return isSameRole || normaliseRoleName(first) === normaliseRoleName(second);
}

/** The one among several assessors that a name means, however each was spelled. */
export function findByAgent<Item extends { agent: string }>(items: readonly Item[], agent: string) {
  const role = roleOf(agent);
  const ofRole = items.filter((item) => role !== undefined && roleOf(item.agent) === role);
  const same = items.find((item) => isSameAssessor(item.agent, agent));
  return same ?? (ofRole.length === 1 ? ofRole[0] : undefined);
}

export interface WeightedAssessor {
  agent: string;
  /** In hundredths. */
  weight: number;
}

/** The assessors that some names stand for, each once, with their weights. */
export function weightedAssessors(
  agents: readonly string[],
  weights: Record<string, number> = {},
): WeightedAssessor[] {
  const names = agents
    .map(oneLine)
    .filter((agent, at, all) => all.findIndex((other) => isSameAssessor(other, agent)) === at);
  const given = Object.entries(weights).map(([agent, weight]) => ({ agent, weight }));
  const stray = given.find(({ agent }) => !names.some((name) => isSameAssessor(name, agent)));
  if (stray) {
    const problem = `"${stray.agent}" is not among the assessors (${names.join(', ')}).`;
    throw invalidArgument('weights', `${problem} List it in agents too.`);
  }
  return names.map((agent) => {
    const own = given.find((entry) => isSameAssessor(entry.agent, agent));
    const weight = own ? Math.round(own.weight * 100) : roleOf(agent)?.weight;
    if (weight === undefined) throw unknownRole(agent);
    return { agent, weight };
  });
}

function unknownRole(agent: string) {
  const known = Object.values(ROLES).map(({ title }) => title);
  const suggestion = didYouMean(agent, [...known, ...Object.keys(ROLES)]);
  return invalid(
    'UNKNOWN_ROLE',
    `agents: "${agent}" is not a known role. There are: ${known.join(', ')}. ` +
      `For a role of your own, give it a weight.${suggestion}`,
    { field: 'agents', known_roles: known },
  );
}
