package ortparity;

import ai.onnxruntime.OnnxTensorLike;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.util.Map;

/** Times calls inside the JVM, so that JPype is not charged to them. */
public final class Timing {
  private Timing() {}

  /** Seconds to load ONNX Runtime and create its environment. */
  public static double loading() {
    long start = System.nanoTime();
    OrtEnvironment.getEnvironment();
    return (System.nanoTime() - start) / 1e9;
  }

  /** Seconds to open a session. Closing it is not counted. */
  public static double session(String path, OrtSession.SessionOptions options) throws OrtException {
    long start = System.nanoTime();
    try (OrtSession session = OrtEnvironment.getEnvironment().createSession(path, options)) {
      return (System.nanoTime() - start) / 1e9;
    }
  }

  /** Nanoseconds for each run, with the release of its outputs. */
  public static long[] runs(OrtSession session, Map<String, OnnxTensorLike> feed, int count) throws OrtException {
    long[] nanoseconds = new long[count];
    for (int i = 0; i < count; i++) {
      long start = System.nanoTime();
      session.run(feed).close();
      nanoseconds[i] = System.nanoTime() - start;
    }
    return nanoseconds;
  }
}
