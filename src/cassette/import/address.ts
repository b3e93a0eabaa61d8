import { percentEscape, shellWord } from '../../base/text.js';
import { formatOrigin, splitUrl } from '../../traffic/http/url.js';
import { isCredentialName } from '../../traffic/redact/redactor.js';
import { isMarker } from './blanked.js';

export type Replacement = readonly [placeholder: string, value: string];

/** What VCR's `filter_sensitive_data` and the like leave: `<API_HOST>`, `{{host}}`, or one of those escaped. */
export const URL_PLACEHOLDER = /<[\w -]{1,80}>|%3C[\w-]{1,80}%3E|\{\{[\w -]{1,80}\}\}|%7B%7B[\w-]{1,80}%7D%7D/i;

/** Stands for an address that the recorder blanked whole. */
export const BLANKED_URL = 'https://blanked.invalid/';

export interface Address {
  /** As `Request.url` spells it. Undefined when it is not an HTTP address. */
  url: string | undefined;
  /** The placeholders that had no replacement, and what became of them. */
  warnings: string[];
}

/** A recorder may keep the address as the program wrote it, but no client sends a space or a non-ASCII character. */
const asSent = (target: string): string => target.replace(/[^!-~]+/g, percentEscape);

function warning(placeholder: string, problem: string): string {
  const way = `import it with --replace ${shellWord(`${placeholder}=VALUE`)}, or run with --adopt`;
  return `${placeholder} ${problem}. To replay it, ${way}.`;
}

/** A credential is left out of matching, so its placeholder does no harm. */
function placeholdersIn(path: string, query = ''): string[] {
  const fields = query.split('&').filter((field) => !isCredentialName(field.replace(/=.*/s, '')));
  return [path, ...fields].flatMap((text) => text.match(new RegExp(URL_PLACEHOLDER, 'gi')) ?? []);
}

export function readAddress(recorded: string, replacements: readonly Replacement[]): Address {
  const replaced = replacements
    .reduce((url, [from, to]) => url.replaceAll(from, () => to), recorded)
    .replace(/#.*/s, '');
  if (isMarker(replaced)) return { url: BLANKED_URL, warnings: [warning(replaced, 'stands for a whole address')] };
  const absolute = URL_PLACEHOLDER.exec(replaced)?.index === 0 ? `https://${replaced}` : replaced;
  if (!/^https?:\/\/[^/?]/i.test(absolute)) return { url: undefined, warnings: [] };
  const { origin, hostname, port, path, query } = splitUrl(absolute);
  const placeholder = URL_PLACEHOLDER.exec(origin.slice(origin.lastIndexOf('@') + 1))?.[0];
  // The reserved name can never be a real host, so nothing replays by accident.
  const host = placeholder ? `${hostname.replace(/%3[ce]|[<>{}]/g, '').replace(/[_ ]/g, '-')}.invalid` : hostname;
  const url =
    formatOrigin(/^https/i.test(origin), host, port) + asSent((path || '/') + (query === undefined ? '' : `?${query}`));
  const warnings = placeholdersIn(path, query).map((one) =>
    warning(one, 'stands in an address, which no request will match'),
  );
  if (placeholder) warnings.unshift(warning(placeholder, 'stands in a host name, so the host now ends in .invalid'));
  return { url, warnings };
}
