import { relative, resolve } from "node:path";
import { answered, askLine } from "../questions";
import { activeFile, type Located, pickFolder } from "../server/folders";

/**
 * An absolute path, or nothing for an empty answer. It is typed, since a file dialog cannot name
 * a file that has been deleted.
 */
export async function askPath(
  folder: string,
  question: { title: string; prompt: string },
  current?: string,
): Promise<string | undefined> {
  const active = activeFile();
  const offered = current ?? (active?.folder === folder ? active.path : folder);
  const answer = await askLine({ ...question, value: relative(folder, offered) });
  return answer.trim() ? resolve(folder, answer) : undefined;
}

export async function askFile(title: string, current?: string): Promise<Located> {
  const folder = await pickFolder();
  const prompt = "The file, which may be gone by now.";
  return { folder, path: answered(await askPath(folder, { title, prompt }, current)) };
}
