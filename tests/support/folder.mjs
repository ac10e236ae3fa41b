import fs from "node:fs";
import path from "node:path";

/** A scratch project, as the person sees and edits it. */
export class Folder {
  constructor(root) {
    this.root = root;
    fs.mkdirSync(root, { recursive: true });
  }

  path(name) {
    return path.join(this.root, name);
  }

  /** Takes `{name: content}`. */
  write(files) {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
      fs.writeFileSync(this.path(name), content);
    }
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  has(name) {
    return fs.lstatSync(this.path(name), { throwIfNoEntry: false }) !== undefined;
  }

  /** Every path but `.git`, with its kind, mode and bytes. Equal pictures mean equal folders. */
  picture(below = "") {
    const picture = {};
    for (const entry of fs.readdirSync(this.path(below)).sort()) {
      if (entry === ".git") continue;
      const name = path.join(below, entry);
      const stat = fs.lstatSync(this.path(name));
      const mode = (stat.mode & 0o7777).toString(8);
      if (stat.isSymbolicLink()) picture[name] = { link: fs.readlinkSync(this.path(name)) };
      else if (stat.isDirectory()) Object.assign(picture, { [name]: { mode } }, this.picture(name));
      else picture[name] = { mode, bytes: fs.readFileSync(this.path(name), "latin1") };
    }
    return picture;
  }
}
