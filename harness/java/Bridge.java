package ortparity;

import java.io.ByteArrayOutputStream;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** Turns bytes into Java values and back, so that no string or number crosses JPype's own conversions. */
public final class Bridge {
  // Volatile, so that the arithmetic is done when it is asked for.
  private static volatile float smallest = Float.MIN_NORMAL;

  private Bridge() {}

  /** Whether this thread rounds to nearest, and keeps subnormal numbers. */
  public static boolean hasUsualFloatMode() {
    return smallest / 2 > 0 && 1 + smallest == 1 && 1 - smallest == 1;
  }

  /** Reads each string's length as a long, then all their UTF-8 bytes. */
  public static String[] strings(ByteBuffer packed, int count) {
    String[] strings = new String[count];
    packed.position(8 * count);
    for (int i = 0; i < count; i++) {
      byte[] utf8 = new byte[(int) packed.getLong(8 * i)];
      packed.get(utf8);
      strings[i] = new String(utf8, StandardCharsets.UTF_8);
    }
    return strings;
  }

  /** Flattens a boxed value, or arrays nested to any depth, into the harness's tensor layout. */
  public static byte[] pack(Object value) {
    Packer packer = new Packer();
    packer.add(value);
    packer.fixed.writeBytes(packer.text.toByteArray());
    return packer.fixed.toByteArray();
  }

  /** Numbers, and each string's length, go in `fixed`. The strings' own bytes follow all of those. */
  private static final class Packer {
    final ByteArrayOutputStream fixed = new ByteArrayOutputStream();
    final ByteArrayOutputStream text = new ByteArrayOutputStream();
    final ByteBuffer number = ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN);

    void add(Object value) {
      if (value.getClass().isArray()) {
        for (int i = 0; i < Array.getLength(value); i++) {
          add(Array.get(value, i));
        }
      } else if (value instanceof String) {
        byte[] utf8 = ((String) value).getBytes(StandardCharsets.UTF_8);
        text.writeBytes(utf8);
        put(utf8.length, 8);
      } else if (value instanceof Float) {
        put(Float.floatToRawIntBits((Float) value), 4);
      } else if (value instanceof Double) {
        put(Double.doubleToRawLongBits((Double) value), 8);
      } else if (value instanceof Boolean) {
        put((Boolean) value ? 1 : 0, 1);
      } else if (value instanceof Long) {
        put((Long) value, 8);
      } else if (value instanceof Integer) {
        put((Integer) value, 4);
      } else if (value instanceof Short) {
        put((Short) value, 2);
      } else if (value instanceof Byte) {
        put((Byte) value, 1);
      } else {
        throw new IllegalArgumentException("Cannot pack a " + value.getClass().getName());
      }
    }

    void put(long bits, int size) {
      fixed.write(number.putLong(0, bits).array(), 0, size);
    }
  }
}
