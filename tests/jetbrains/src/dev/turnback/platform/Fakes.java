package dev.turnback.platform;

import static org.mockito.Mockito.RETURNS_DEFAULTS;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.withSettings;

import com.intellij.mock.MockComponentManager;
import java.util.Map;
import org.mockito.stubbing.Answer;

/** Services that need a whole IDE. A fake shows that a call was made, and no more. */
final class Fakes {
  private Fakes() {}

  /** Answers by the method's name, and otherwise with nothing. */
  static <T> T of(Class<T> type, Map<String, Answer<?>> answers) {
    return mock(
        type,
        withSettings()
            .stubOnly()
            .defaultAnswer(
                call -> {
                  var answer =
                      answers
                          .getOrDefault(call.getMethod().getName(), RETURNS_DEFAULTS)
                          .answer(call);
                  return call.getMethod().getReturnType() == void.class ? null : answer;
                }));
  }

  static <T> void register(MockComponentManager in, Class<T> type, Map<String, Answer<?>> answers) {
    in.registerService(type, of(type, answers));
  }
}
