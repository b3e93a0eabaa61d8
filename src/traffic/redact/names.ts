// Which names mark a credential. The same word means different things in a body, a query, a header and a variable.
import type { Json, JsonObject } from '../../base/json/value.js';
import type { CustomRules } from './custom.js';
import { wordsOf } from './looks.js';

/**
 * `credential`: whatever it holds. `maybe`: when the value looks secret (`token` may be a word or a currency).
 * `issued`: a server's cursor or signature, which has to go back as it came and may look like a key.
 */
export type Role = 'credential' | 'maybe' | 'issued' | 'plain';

const pattern = (source: string): RegExp => new RegExp(source.replace(/\s/g, ''));

// These are tried on the name in lower case, its words joined by `_`.
const CREDENTIAL = pattern(`(?:^|_)(?:
  [a-z]*pass_?(?:word|wd|phrase)(?:_confirm(?:ation)?)?|(?:client|app|api)?secret|secret_(?:string|binary|value)
  |(?:api|secret|private|access|subscription|licen[sc]e|signing|encryption|master|auth|account|app|application)_?key
  |access_?key_?id|client_assertion|code_verifier|device_code|x_(?:amz|goog)_(?:signature|credential)
  |(?:access|refresh|id|auth|authorization|api|bearer|session|security|oauth|private|bot|csrf|xsrf|secret|identity
    |subject|actor)_?token)$`);
const ISSUED = pattern(`(?:^|_)(?:cursor|signature|encrypted_(?:content|index)
  |(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|delta|skip|resume|resumption|scroll
    |start|starting|after|before|forward|backward|change|progress|idempotency|client_request|task|lock|update|creation|action)_?token)$`);
const MAYBE =
  /(?:^|_)(?:token|jwt|credentials?|authorization|cookie|assertion|pwd|pass|(?:api|access)_(?:keys|tokens)|(?:openai|anthropic|gemini|google|aws|azure|stripe)_key)$/;
const VOCABULARY = /(?:^|_)(?:[be]os|pad|unk|sep|cls|mask|stop|end|first|last|per|max|min)_(?:\w+_)?token$/;
const QUERY_CREDENTIAL = /^(?:sig|signature|oauth_signature|hmac)$/;
const QUERY_MAYBE = /^(?:key|auth|appid|pass)$/;
const HEADER_CREDENTIAL = pattern(`(?:^|_)(?:auth|authentication|authorization|jwt|assertion|credential
  |(?:[a-z]*api|admin|internal|service|functions|client|consumer|developer|virtual|gateway|proxy|shared|webhook)_?key)$`);
/** A button or a message about a password. */
const ABOUT_A_CREDENTIAL =
  /(?:^|_)(?:forgot|forgotten|lost|enter|invalid|wrong|incorrect|missing|hide|label|reset|change)_/;
const CURSOR = pattern(`(?:^|_)(?:cursor|continuation|marker|bookmark|scroll_id
  |(?:next|prev|previous)(?:_page)?(?:_(?:key|url|uri|link|href|offset))?|page_key)$`);
const NOT_A_SECRET_KEY =
  /(?:idempotency|websocket|partition|routing|cache|public|sort|primary|object|config|rate_?limit)_key/;
const ACCOUNT_HEADER = /(?:^|_)(?:organi[sz]ation|org|project|account|tenant|workspace)(?:_id|_uuid)?$/;

const VARIABLE_WORD =
  pattern(`(?:^|_)(?:(?:api|access|secret|private)?keys?|[a-z]*token|(?:api|access|auth)_tokens|secrets?|[a-z]*password|passwd
  |passphrase|credentials?)(?:_|$)|(?:_pwd|(?:^|_)(?:pass|pat|auth|authorization|jwt|cookie|session|bearer))$`);
const VARIABLE_SETTING = pattern(`_(?:file|path|dir|url|uri|endpoint|host|id|name|type|header|prefix|length|size|limit
  |count|budget|ttl|timeout|expiry|expiration|enabled|mode|region|version|provider|algorithm|store|helper|arn|model)$
  |^(?:max|min|use|xdg|desktop|gdm|npm_package)_`);

/** `password2`, `x-api-key-2` and gRPC's `x-api-key-bin` mean what they would without the ending. */
const ENDING = /(?<=password|key)[-_]?\d{1,2}$|-bin$/i;

/** Names repeat from request to request, so each is judged once. The cache is emptied before it grows large. */
function remembered<T>(judge: (words: string) => T): (name: string) => T {
  const cache = new Map<string, T>();
  return (name) => {
    let result = cache.get(name);
    if (result !== undefined) return result;
    result = judge(wordsOf(name.slice(-100).replace(ENDING, '')).join('_'));
    if (cache.size >= 10_000) cache.clear();
    if (name.length <= 100) cache.set(name, result);
    return result;
  };
}

function roleOf(words: string): Role {
  if (/^(?:is|has|use|show|with|requires?)_/.test(words)) return 'plain';
  // `subject_from_id_token` is what a token says, not the token.
  if (/_from_\w*token$/.test(words)) return 'plain';
  if (CREDENTIAL.test(words)) return ABOUT_A_CREDENTIAL.test(words) ? 'maybe' : 'credential';
  if (ISSUED.test(words)) return 'issued';
  return MAYBE.test(words) && !VOCABULARY.test(words) ? 'maybe' : 'plain';
}

/** For a member of a JSON object, a form field or a multipart part. */
export const fieldRole = remembered(roleOf);

const queryRole = remembered((words): Role => {
  if (QUERY_CREDENTIAL.test(words)) return 'credential';
  return QUERY_MAYBE.test(words) ? 'maybe' : roleOf(words);
});

/** For a query parameter. `url` need only run as far as its host. In S3, a key is an object's name. */
export function roleInUrl(url: string, name: string): Role {
  return name === 'key' && url.includes('.amazonaws.com') ? 'plain' : queryRole(name);
}

/** `likely`: a request's `x-…-token` is a credential nearly always, and a reply's often is not. */
export const headerRole = remembered((words): Role | 'likely' | 'account' => {
  if (words.startsWith('access_control_') || NOT_A_SECRET_KEY.test(words)) return 'plain';
  if (ACCOUNT_HEADER.test(words)) return 'account';
  if ((words.endsWith('token') && ISSUED.test(words)) || CURSOR.test(words)) return 'issued';
  if (CREDENTIAL.test(words) || HEADER_CREDENTIAL.test(words)) return 'credential';
  if (/(?:^|_)(?:token|signature)$/.test(words)) return 'likely';
  return /(?:^|_)key$/.test(words) ? 'maybe' : 'plain';
});

export const isCursorName = remembered((words) => CURSOR.test(words));

/** People choose these, and the same names label forms and other things that are no secret. */
export const isChosenSecret = remembered(
  (words) => /pass_?(?:word|wd|phrase)|(?:^|_)secret$/.test(words) && !/(?:client|app|api)_secret$/.test(words),
);

/** A vault's field, which is secret whatever it reads like. */
export const isWholeSecret = remembered((words) => /(?:^|_)secret_(?:string|binary|value)$/.test(words));

/** The user's word on a name comes before the built-in rules. */
export function settledRole(rules: CustomRules, name: string): 'credential' | 'plain' | undefined {
  if (rules.isSecretName(name)) return 'credential';
  return rules.isAllowedName(name) ? 'plain' : undefined;
}

/** `code` is a credential only in an OAuth exchange, which its neighbours give away. */
export function formRole(name: string, has: (neighbour: string) => boolean): Role {
  return name === 'code' && has('grant_type') ? 'credential' : fieldRole(name);
}

const PAGING = /^(?:pag(?:e|ing|ination)|next|cursor|continuation)/i;
const MORE_PAGES = ['has_more', 'hasMore', 'has_next', 'hasNext', 'has_next_page', 'hasNextPage'];

export const isTokenEntry = (value: Json | undefined): boolean =>
  value instanceof Map && (value.has('logprob') || value.has('logProbability'));

/** The name that says what a member holds: its own, its parent's or a neighbour's value. */
export function memberName(object: JsonObject, name: string, parent: string): string {
  // As in `api_key: {primary, secondary}`.
  if (/^(?:primary|secondary|current|previous)$/.test(name)) return parent;
  // A protobuf map's only entry, read with no schema.
  const entryKey = name === '2' && object.size === 2 && object.get('1');
  if (typeof entryKey === 'string' && /^[\w.-]{1,64}$/.test(entryKey)) return entryKey;
  if (name !== 'value') return name;
  // As in `{name: 'Authorization', value}` and `client_secret: {value}`.
  const label = object.get('name') ?? object.get('key');
  return typeof label === 'string' ? label : parent;
}

/** As in `headers`, `extra_headers` and `httpHeaders`: what the receiver is to send to a third party. */
export const holdsHeaders = (name: string): boolean => /headers$/i.test(name);

const AS_FIELD_ROLE: Record<ReturnType<typeof headerRole>, Role> = {
  credential: 'credential',
  likely: 'maybe',
  maybe: 'maybe',
  account: 'plain',
  issued: 'plain',
  plain: 'plain',
};

/** What a member's name means, given its neighbours and the name of the object that holds it. */
export function memberRole(object: JsonObject, name: string, parent: string): Role {
  if (
    name === 'token' &&
    (isTokenEntry(object) || PAGING.test(parent) || MORE_PAGES.some((more) => object.has(more)))
  ) {
    return 'issued';
  }
  if (name === 'data' && object.get('type') === 'redacted_thinking') return 'issued';
  if (name === 'code') return formRole(name, (neighbour) => object.has(neighbour));
  // The token for an MCP server that xAI or OpenAI calls on the client's behalf.
  if (name === 'authorization' && (parent === 'mcp' || object.get('type') === 'mcp')) return 'credential';
  // A package's name, such as `@inquirer/password`.
  if (name.startsWith('@') && name.includes('/')) return 'plain';
  const label = memberName(object, name, parent);
  const role = fieldRole(label);
  // In a list of `{key, value}`, the key is a header's name.
  return role === 'plain' && label !== 'key' && holdsHeaders(parent) ? AS_FIELD_ROLE[headerRole(label)] : role;
}

export const isSecretVariable = remembered((words) => {
  if (CREDENTIAL.test(words) || /^openai_(?:org_id|organization|project_id)$/.test(words)) return true;
  return VARIABLE_WORD.test(words) && !VARIABLE_SETTING.test(words) && !NOT_A_SECRET_KEY.test(words);
});

/** True when a header, query parameter or field of this name may hold a credential. */
export function isCredentialName(name: string): boolean {
  const role = queryRole(name);
  return role === 'credential' || role === 'maybe' || /^(?:credential|likely|maybe)$/.test(headerRole(name));
}
