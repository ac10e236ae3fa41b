package dev.turnback.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.regex.Pattern;

/** LSP's framing. Lengths are in bytes of UTF-8. */
final class Frames {
  private static final int MAX_BYTES = 256 << 20;
  private static final int MAX_HEADER_BYTES = 4096;
  private static final Pattern LENGTH = Pattern.compile("(?im)^Content-Length: *(\\d{1,9})$");

  private Frames() {}

  static void write(OutputStream output, JsonObject message) throws IOException {
    var body = message.toString().getBytes(UTF_8);
    output.write(("Content-Length: " + body.length + "\r\n\r\n").getBytes(UTF_8));
    output.write(body);
    output.flush();
  }

  static JsonObject read(InputStream input) throws IOException {
    var header = new StringBuilder();
    while (header.indexOf("\r\n\r\n") < 0 && header.length() < MAX_HEADER_BYTES) {
      var next = input.read();
      if (next < 0) {
        throw new EOFException();
      }
      header.append((char) next);
    }
    var found = LENGTH.matcher(header);
    var length = found.find() ? Integer.parseInt(found.group(1)) : -1;
    if (length < 0 || length > MAX_BYTES) {
      throw new IOException("The program does not speak Turnback's protocol");
    }
    var body = input.readNBytes(length);
    if (body.length < length) {
      throw new EOFException();
    }
    return JsonParser.parseString(new String(body, UTF_8)).getAsJsonObject();
  }
}
