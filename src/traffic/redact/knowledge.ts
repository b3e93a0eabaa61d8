import { unlessBadInput } from '../../base/error.js';
import type { Exchange } from '../http/types.js';
import { ScanCache } from './cache.js';
import { cursorsIn } from './cursors.js';
import { type CustomRules, compileRules } from './custom.js';
import { GuessedValues } from './guesses.js';
import { isJwt } from './jwt.js';
import { KnownValues } from './known.js';
import { isDummy, MIN_SECRET_LENGTH } from './looks.js';
import type { RedactRules } from './rules.js';
import { PLACEHOLDER } from './sanitised.js';
import { Scanner, type Secret } from './scanner.js';
import { secretsInVariables, type Variables } from './variables.js';

/** The matcher tries each dummy, so only the latest of those seen in traffic are kept. */
const MOST_SEEN_DUMMIES = 32;

/** What the user's rules and variables give, before any traffic. Every run starts from it. */
interface Given {
  rules: CustomRules;
  known: KnownValues;
  dummies: readonly string[];
}

const isCredential = ({ learn, value }: Secret): boolean => learn && value !== '' && !value.includes(PLACEHOLDER);
export const isSearchable = (value: string): boolean => value.length >= MIN_SECRET_LENGTH && !isDummy(value);

/** What one run has learnt of credentials, guesses and cursors, and the scans that hold until it learns more. */
export class Knowledge {
  readonly rules: CustomRules;
  readonly known: KnownValues;
  readonly guessed = new GuessedValues();
  cache = new ScanCache();
  /** How often the cache has been dropped. */
  generation = 0;
  /** How many credentials traffic has shown. */
  learnt = 0;
  /** How often a scan has seen a credential that was not known. */
  unknownSeen = 0;
  readonly notLearning: Scanner;
  private readonly seenDummies = new Set<string>();
  private readonly cursorsNoted = new WeakSet<Exchange>();

  private constructor(private readonly given: Given) {
    this.rules = given.rules;
    this.known = given.known.copy();
    this.notLearning = this.scanner((secret) => this.note(secret, false));
  }

  static from(written: RedactRules, variables: Variables): Knowledge {
    const [rules, known] = [compileRules(written), new KnownValues()];
    const dummies = [...rules.allowed];
    for (const { value, kind } of secretsInVariables(variables, rules).filter(isCredential)) {
      if (isSearchable(value)) known.add(value, kind);
      else dummies.push(value);
    }
    return new Knowledge({ rules, known, dummies });
  }

  /** The same rules and variables, with nothing learnt. */
  fork(): Knowledge {
    return new Knowledge(this.given);
  }

  dummies(): readonly string[] {
    return [...new Set([...this.given.dummies, ...this.seenDummies])];
  }

  hasSeen(text: string): boolean {
    return this.known.kindOf(text) !== undefined || this.seenDummies.has(text) || this.guessed.has(text);
  }

  scanner(report: (secret: Secret) => void): Scanner {
    return new Scanner(this.rules, this.known, report);
  }

  note(secret: Secret, learns: boolean): void {
    const { value, kind } = secret;
    if (this.guessed.isNew(secret)) {
      this.unknownSeen++;
      if (!learns) return;
      this.guessed.add(secret);
      // An earlier reply may have handed it out.
      this.forgetScans();
    }
    if (!isCredential(secret) || this.known.kindOf(value) || this.seenDummies.has(value)) return;
    this.unknownSeen++;
    if (!learns) return;
    this.learnt++;
    this.forgetScans();
    if (isSearchable(value)) this.known.add(value, `a copy of ${kind}`);
    else if (this.seenDummies.add(value).size > MOST_SEEN_DUMMIES) {
      this.seenDummies.delete(this.seenDummies.values().next().value ?? '');
    }
  }

  noteCursors(exchange: Exchange): void {
    for (const value of cursorsIn(exchange)) {
      if (value.length < MIN_SECRET_LENGTH || value.includes(PLACEHOLDER) || this.guessed.has(value)) continue;
      if (this.notLearning.find(value, isJwt(value) ? 'values' : 'shapes').length === 0) this.known.keep(value);
    }
  }

  noteRecordedCursors(exchange: Exchange): void {
    if (this.cursorsNoted.has(exchange)) return;
    this.cursorsNoted.add(exchange);
    // A reply whose side file is lost is reported if it is played.
    unlessBadInput(() => this.noteCursors(exchange));
  }

  /** Returns whether any of them is new to it, so that what has been scanned is to be scanned again. */
  noteCursorsOfAll(exchanges: readonly Exchange[]): boolean {
    if (exchanges.every((exchange) => this.cursorsNoted.has(exchange))) return false;
    for (const exchange of exchanges) this.noteRecordedCursors(exchange);
    this.forgetScans();
    return true;
  }

  private forgetScans(): void {
    this.cache = new ScanCache();
    this.generation++;
  }
}
