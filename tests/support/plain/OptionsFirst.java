import ai.onnxruntime.*;
import ai.onnxruntime.providers.OrtCUDAProviderOptions;

/** Makes provider options before any environment exists, with no bridge and no adapter. */
public class OptionsFirst {
  public static void main(String[] arguments) {
    try {
      new OrtSession.SessionOptions().addCUDA(new OrtCUDAProviderOptions());
    } catch (OrtException error) {
      System.out.println("options-first: " + error.getMessage());
    }
  }
}
