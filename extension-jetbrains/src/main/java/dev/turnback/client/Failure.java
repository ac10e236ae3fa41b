package dev.turnback.client;

import dev.turnback.model.Words;
import dev.turnback.protocol.ErrorCode;
import dev.turnback.protocol.ErrorData;

/** Something that the person is told about. The message has the cause and the next step. */
public final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final transient ErrorData refusal;

  public Failure(String message) {
    this(message, null);
  }

  Failure(String message, ErrorData refusal) {
    super(message);
    this.refusal = refusal;
  }

  public boolean is(ErrorCode code) {
    return refusal != null && refusal.code() == code;
  }

  /** What the server said about a request that it refused, or null. */
  public ErrorData refusal() {
    return refusal;
  }

  public String explanation() {
    var cause = Words.sentence(getMessage());
    return refusal == null || refusal.hint().isEmpty() ? cause : cause + " " + refusal.hint();
  }
}
