/** Runs the programs with these numbers, one after another on the main thread. The test writes Programs. */
public class Driver {
  public static void main(String[] numbers) {
    for (String number : numbers) {
      System.out.println("=== " + number);
      try {
        // Not by reflection, which can reset the thread's floating-point mode.
        Programs.run(Integer.parseInt(number));
      } catch (Exception error) {
        // The program has printed it.
      }
    }
  }
}
