import { join } from 'node:path';
import { unlessBadInput } from '../../base/error.js';
import { readText } from '../../base/read.js';
import type { Variables } from '../variables.js';
import { DUMMY_KEY, type Dummy, type RecordedRequest } from './dummy.js';

export const AWS_SIGNS = [/Action: AssumeRole\b/];

const OWN_KEYS = ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_BEARER_TOKEN_BEDROCK'];
const OWN_LOGIN = /^\s*(?:sso_\w+|login_session|credential_process|aws_access_key_id)\s*=/m;

function configOf({ AWS_CONFIG_FILE, HOME, USERPROFILE }: Variables): string {
  const home = HOME ?? USERPROFILE;
  const file = AWS_CONFIG_FILE || (home && join(home, '.aws', 'config'));
  return (file && unlessBadInput(() => readText(file))) ?? '';
}

/** A role's `source_profile` takes its keys from the credentials file, and never from variables. */
function sourceProfiles(config: string): Dummy[] {
  const names = new Set([...config.matchAll(/^\s*source_profile\s*=\s*(\S+)/gm)].map(([, name]) => name));
  if (names.size === 0 || OWN_LOGIN.test(config)) return [];
  const keys = `aws_access_key_id = ${DUMMY_KEY}\naws_secret_access_key = ${DUMMY_KEY}\n`;
  const source = [...names].map((name) => `[${name}]\n${keys}`).join('');
  const variables = { AWS_SHARED_CREDENTIALS_FILE: { name: 'dummy-aws.ini', source, make: () => source } };
  return [{ variables, unless: ['AWS_SHARED_CREDENTIALS_FILE'], unlessFile: '.aws/credentials' }];
}

export function awsDummies(recorded: readonly RecordedRequest[], base: Variables): Dummy[] {
  const config = recorded.some(({ form }) => form.get('Action') === 'AssumeRole') ? configOf(base) : '';
  const roleNeedsKeys = /^\s*credential_source\s*=\s*Environment/m.test(config);
  const variables = { AWS_ACCESS_KEY_ID: DUMMY_KEY, AWS_SECRET_ACCESS_KEY: DUMMY_KEY };
  return [{ variables, unless: roleNeedsKeys ? OWN_KEYS : [...OWN_KEYS, 'AWS_PROFILE'] }, ...sourceProfiles(config)];
}
