import { beforeEach } from 'vitest';
import { POSTGRES } from '../support/project.ts';

beforeEach(({ skip }) => skip(!POSTGRES));
