package ortparity;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.SynchronousQueue;

/**
 * A thread that makes calls as a Java program's own would.
 *
 * <p>Whenever native code calls into Java, as JPype does, the JVM resets the floating-point mode, and puts it back on
 * the way out. This thread never leaves Java between calls, so what one call does to the mode holds for the next.
 */
public final class PlainThread extends Thread {
  private static final Map<Class<?>, Class<?>> BOXED = Map.of(int.class, Integer.class, boolean.class, Boolean.class);

  private final SynchronousQueue<FutureTask<Object>> calls = new SynchronousQueue<>();

  /** Starts a thread, with a stack of so many bytes, or with 0 of the usual size. */
  public PlainThread(String name, long stackBytes) {
    super(null, null, name, stackBytes);
    setDaemon(true);
    start();
  }

  /** Calls the public method of this name that takes these arguments. A static one has its class as the target. */
  public Object call(Object target, String name, Object[] arguments) throws Throwable {
    Method method = find(target instanceof Class ? (Class<?>) target : target.getClass(), name, arguments);
    // A lambda would add to the time that the JVM takes to start.
    FutureTask<Object> task = new FutureTask<>(new Callable<Object>() {
      @Override
      public Object call() throws ReflectiveOperationException {
        return method.invoke(target, arguments);
      }
    });
    calls.put(task);
    try {
      return task.get();
    } catch (ExecutionException failure) {
      Throwable cause = failure.getCause();
      throw cause instanceof InvocationTargetException ? cause.getCause() : cause;
    }
  }

  @Override
  public void run() {
    try {
      while (true) {
        // In no variable, which would keep the last call's objects from the collector.
        calls.take().run();
      }
    } catch (InterruptedException stopped) {
      // That is how the thread is ended.
    }
  }

  private static Method find(Class<?> type, String name, Object[] arguments) throws NoSuchMethodException {
    for (Method method : type.getMethods()) {
      if (method.getName().equals(name) && takes(method.getParameterTypes(), arguments)) {
        return method;
      }
    }
    StringJoiner signature = new StringJoiner(", ", type.getSimpleName() + "." + name + "(", ")");
    for (Object argument : arguments) {
      signature.add(argument.getClass().getSimpleName());
    }
    throw new NoSuchMethodException(signature.toString());
  }

  private static boolean takes(Class<?>[] types, Object[] arguments) {
    if (types.length != arguments.length) {
      return false;
    }
    for (int i = 0; i < types.length; i++) {
      if (!BOXED.getOrDefault(types[i], types[i]).isInstance(arguments[i])) {
        return false;
      }
    }
    return true;
  }
}
