import { fitsGlob } from '../../base/glob.js';
import type { Request } from '../../traffic/http/types.js';
import { formatOrigin, splitUrl } from '../../traffic/http/url.js';

export const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'];

/** A `METHOD URL-glob` key. */
export interface Route {
  /** In upper case, or `*`. */
  method: string;
  glob: string;
}

/** Undefined for a key that names an action type or a step. */
export function parseRoute(key: string): Route | undefined {
  const [, word, glob] = /^(\*|[a-z-]+)\s+(\S+)$/i.exec(key.trim()) ?? [];
  if (!word || !glob) return undefined;
  const method = word.toUpperCase();
  return /[/*]/.test(glob) || (METHODS.includes(method) && /[.:]/.test(glob)) ? { method, glob } : undefined;
}

/** The URL with no user info and no query, which is where keys and passwords travel. */
export function bareUrl(url: string): string {
  const { hostname, port, path } = splitUrl(url);
  return formatOrigin(/^https:/i.test(url), hostname, port) + (path || '/');
}

/** Spells the glob's origin as requests do: in lower case, with no default port, and followed by a path. */
function normalised(glob: string): string {
  const [, scheme = '', host = '', path = '', query = ''] = /^([a-z*]+:\/\/)?([^/?]*)([^?]*)(.*)$/is.exec(glob) ?? [];
  const origin = (scheme + host).toLowerCase().replace(/^(https:.*):443$|^(http:.*):80$/, '$1$2');
  return origin + (path || (host.endsWith('*') ? '' : '/')) + query;
}

/** A glob may leave out the scheme, or the whole origin. The query counts only if the glob has a `?`. */
export function routeMatches(route: Route, request: Request): boolean {
  if (route.method !== '*' && route.method !== request.method) return false;
  const glob = normalised(route.glob);
  const { path, query } = splitUrl(request.url);
  const whole = bareUrl(request.url);
  const target = glob.startsWith('/') ? path : /^[a-z*]+:\/\//.test(glob) ? whole : whole.replace(/^\w+:\/\//, '');
  return fitsGlob(glob, glob.includes('?') ? `${target}?${query ?? ''}` : target);
}

export const isCatchAll = ({ glob }: Route): boolean => !/[^*/]/.test(glob);

/** Of several routes that match, the one that spells out the most wins. */
export function specificity({ method, glob }: Route): number {
  const literal = glob.replace(/^[a-z*]+:\/\//i, '').replaceAll('*', '');
  return literal.length * 4 + (glob.includes('*') ? 0 : 2) + (method === '*' ? 0 : 1);
}
