package dev.turnback.workspace;

import dev.turnback.protocol.Checklist;
import dev.turnback.protocol.ChecklistRow;
import dev.turnback.protocol.Field;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.Question;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A question while the person looks at it, with the answers so far.
 *
 * <p>A tick goes to the server, whose new question replaces this one. So the button that is pressed
 * in the end belongs to the rows that were shown.
 */
public final class OpenQuestion {
  /** By the names of the fields. */
  public final Map<String, String> answers = new HashMap<>();

  private final Workspace workspace;
  private final Map<String, String> remembered;
  private volatile Question question;

  /** {@code remembered} has the earlier answers to the fields that offer theirs again. */
  OpenQuestion(Workspace workspace, Question question, Map<String, String> remembered) {
    this.workspace = workspace;
    this.question = question;
    this.remembered = remembered;
    for (var field : question.fields()) {
      var earlier = field.remembered() ? remembered.get(field.name()) : null;
      answers.put(field.name(), earlier == null ? field.value() : earlier);
    }
  }

  public Question question() {
    return question;
  }

  public boolean isAsked(Field field) {
    var condition = field.onlyAfter();
    return condition == null || condition.values().contains(answers.get(condition.field()));
  }

  /** The first field that still needs an answer. */
  public Optional<Field> unanswered() {
    return question.fields().stream()
        .filter(it -> it.required() != null && isAsked(it) && answers.get(it.name()).isBlank())
        .findFirst();
  }

  /** Of both levels, from the top down. */
  public static Stream<ChecklistRow> rows(Checklist checklist) {
    return checklist.rows().stream()
        .flatMap(top -> Stream.concat(Stream.of(top), top.children().stream()));
  }

  public Optional<ChecklistRow> row(String id) {
    return rows(question.checklist()).filter(row -> row.id().equals(id)).findFirst();
  }

  /** Blocks. {@code choice} is {@code tick}, {@code untick} or {@code overwrite}. */
  public void change(String row, String choice) {
    replace(Map.of("row", row, "choice", choice));
  }

  /** Blocks. */
  public void reload() {
    replace(null);
  }

  /** Shows the ticked rows' files, starting with the row {@code id} if there is one. */
  public void showDiffs(String id) {
    var rows =
        rows(question.checklist())
            .filter(row -> Boolean.TRUE.equals(row.ticked()) || row.id().equals(id));
    workspace.versions.show(
        question.title().replaceFirst("\\?$", ""),
        rows.flatMap(row -> row.files().stream()).toList(),
        row(id).flatMap(row -> row.files().stream().findFirst()).orElse(null),
        "Now",
        "After");
  }

  /** Returns the answers to send, and remembers those that are offered again. */
  Map<String, String> submit() {
    var given = new HashMap<String, String>();
    for (var field : question.fields().stream().filter(this::isAsked).toList()) {
      given.put(field.name(), answers.get(field.name()));
      if (field.remembered()) {
        remembered.put(field.name(), answers.get(field.name()));
      }
    }
    return given;
  }

  private void replace(Map<String, String> change) {
    var params = workspace.dialogParams().withNext(question.checklist().next()).withAnswers(change);
    question = workspace.request(Methods.DIALOG, params).question();
  }
}
