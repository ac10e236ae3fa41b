package dev.turnback.ide;

import com.intellij.diff.DiffContentFactory;
import com.intellij.diff.DiffDialogHints;
import com.intellij.diff.DiffManager;
import com.intellij.diff.chains.DiffRequestProducer;
import com.intellij.diff.chains.DiffRequestProducerException;
import com.intellij.diff.chains.SimpleDiffRequestChain;
import com.intellij.diff.contents.DiffContent;
import com.intellij.diff.requests.DiffRequest;
import com.intellij.diff.requests.SimpleDiffRequest;
import com.intellij.openapi.fileTypes.FileTypeRegistry;
import com.intellij.openapi.progress.ProgressIndicator;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.util.UserDataHolder;
import dev.turnback.client.Failure;
import dev.turnback.model.Sides;
import java.util.List;

/** One file in the IDE's diff viewer, which asks for it in the background. */
record DiffPage(Project project, Sides file) implements DiffRequestProducer {
  static void show(Project project, List<Sides> files, int selected) {
    var pages = files.stream().map(file -> new DiffPage(project, file)).toList();
    var chain = SimpleDiffRequestChain.fromProducers(pages, selected);
    DiffManager.getInstance().showDiff(project, chain, DiffDialogHints.DEFAULT);
  }

  @Override
  public String getName() {
    return Plain.title(file.path());
  }

  @Override
  public DiffRequest process(UserDataHolder context, ProgressIndicator indicator)
      throws DiffRequestProducerException {
    try {
      return new SimpleDiffRequest(
          Plain.title(file.path() + " (" + file.title() + ")"),
          content(file.before()),
          content(file.after()),
          title(file.before()),
          title(file.after()));
    } catch (Failure failure) {
      throw new DiffRequestProducerException(Plain.title(failure.explanation()));
    }
  }

  private DiffContent content(Sides.Side side) {
    var factory = DiffContentFactory.getInstance();
    if (side == null) {
      return factory.createEmpty();
    }
    var name = file.path().substring(file.path().lastIndexOf('/') + 1);
    var type = FileTypeRegistry.getInstance().getFileTypeByFileName(name);
    // The server describes binary content in a line of text.
    return factory.create(project, side.text().get(), type.isBinary() ? null : type);
  }

  private static String title(Sides.Side side) {
    return side == null ? "Not there" : Plain.title(side.title());
  }
}
