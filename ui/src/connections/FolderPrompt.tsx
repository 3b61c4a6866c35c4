import { ABSOLUTE_PATH_EXAMPLE, isAbsolutePath, withoutEndSlash } from "../api/folders";
import { Prompt } from "../kit/Prompt";
import { pinFolder } from "./tree";

/** Asks which folder of a cluster to show in the tree. */
export function FolderPrompt({ connection, onClose }: { connection: string; onClose: () => void }) {
  const browse = async (path: string) => {
    if (!isAbsolutePath(path))
      throw new Error(`Give the whole path of a folder below the root, such as ${ABSOLUTE_PATH_EXAMPLE}.`);
    pinFolder(connection, withoutEndSlash(path));
  };
  return (
    <Prompt
      title={`Browse a folder of ${connection}`}
      description="The cluster lists every file below the folder, so choose a folder close to your files."
      label="Folder"
      action="Browse"
      placeholder={ABSOLUTE_PATH_EXAMPLE}
      onSubmit={browse}
      onClose={onClose}
    />
  );
}
