import ai.onnxruntime.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;

/** Shows Java's known differences with no bridge and no adapter. Prints "name: what happened" for each. */
public class Plain {
  static final OrtEnvironment env = OrtEnvironment.getEnvironment();

  static OrtSession open(String model) throws OrtException {
    return env.createSession(model + ".onnx");
  }

  static Object output(String model) throws OrtException {
    return open(model).run(Map.of()).get(0).getValue();
  }

  static String codePoints(String text) {
    return text.codePoints().mapToObj(Integer::toHexString).collect(Collectors.joining(" "));
  }

  static void show(String name, Callable<Object> action) {
    Object result;
    try {
      result = action.call();
    } catch (Exception error) {
      result = error;
    }
    System.out.println(name + ": " + Arrays.deepToString(new Object[] {result}));
  }

  public static void main(String[] arguments) {
    show("not-utf8", () -> codePoints(((String[]) output("not-utf8"))[0]));
    show("emoji-out", () -> codePoints(((String[]) output("emoji-out"))[0]));
    show("emoji-name", () -> codePoints(open("emoji-name").getInputNames().iterator().next()));
    show("emoji-metadata", () -> codePoints(open("emoji-metadata").getMetadata().getCustomMetadata().get("key")));
    show("emoji-path", () -> open(Character.toString(0x1f600)));
    show("empty-floats", () -> output("empty-floats"));
    show("empty-strings", () -> output("empty-strings").getClass().getSimpleName());
    show("rank-9-strings", () -> output("rank-9-strings"));
    show("session-closed-twice", () -> {
      OrtSession session = open("empty-floats");
      session.close();
      session.close();
      return "no error";
    });
    show("options-closed-twice", () -> {
      OrtSession.SessionOptions options = new OrtSession.SessionOptions();
      options.close();
      options.close();
      return "no error";
    });
  }
}
