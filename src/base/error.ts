export interface Place {
  file: string;
  line?: number;
  column?: number;
}

export function formatPlace({ file, line, column }: Place): string {
  return [file, line, line === undefined ? undefined : column].filter((part) => part !== undefined).join(':');
}

/** Something that the user can put right. The command prints the message, with no stack trace, and exits 2. */
export class InputError extends Error {
  override readonly name = 'InputError';

  /** `problem` says what is wrong and then the way out. */
  constructor(
    readonly problem: string,
    readonly place?: Place,
  ) {
    super(place ? `${formatPlace(place)}: ${problem}` : problem);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A system error's code, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** For where any failure just means that there is nothing to be had. */
export function unlessThrown<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

/** For where input that cannot be read counts as absent. Any other failure is a bug, and is thrown on. */
export function unlessBadInput<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'it does not exist. Check the path.',
  EISDIR: 'it is a folder. Name a file.',
  ENOTDIR: 'part of the path is a file, not a folder. Check the path.',
  EEXIST: 'a file is in the way. Move it or choose another path.',
  ENAMETOOLONG: 'the name is too long. Choose a shorter one.',
  EACCES: 'permission denied. Change its permissions or choose another path.',
  EPERM: 'permission denied. Change its permissions or choose another path.',
  EROFS: 'the file system is read-only. Mount it writable or choose another path.',
  ENOSPC: 'the disk is full. Free some space and try again.',
  EDQUOT: 'the disk quota is used up. Free some space and try again.',
  EFBIG: 'the file size limit is reached. Raise it and try again.',
};

/** A failed file operation in the user's terms. */
export function fileError(error: unknown, verb: 'read' | 'write', file: string): InputError {
  if (error instanceof InputError) return error;
  return new InputError(`cannot ${verb} this: ${FILE_PROBLEMS[codeOf(error) ?? ''] ?? messageOf(error)}`, { file });
}
