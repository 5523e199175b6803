using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text;
using Microsoft.ML.OnnxRuntime;
using Microsoft.ML.OnnxRuntime.Tensors;

namespace OrtParity;

/// <summary>The calls that pythonnet cannot make, most because they take or return spans.</summary>
public static unsafe class Bridge
{
    /// <summary>Exits as a plain program does. pythonnet's own hook would first finalize all that is still open.</summary>
    public static void Exit(Type pythonEngine)
    {
        if (pythonEngine.GetMethod("OnProcessExit", BindingFlags.NonPublic | BindingFlags.Static) is { } hook)
            AppDomain.CurrentDomain.ProcessExit -= hook.CreateDelegate<EventHandler>();
        Environment.Exit(0);
    }

    /// <summary>Creates the environment, with a pool of so many threads for sessions to share, or with none.</summary>
    public static OrtEnv CreateEnvironment(OrtLoggingLevel level, int globalThreads)
    {
        var options = new EnvironmentCreationOptions { logId = "ort-parity", logLevel = level };
        if (globalThreads > 0) options.threadOptions = new OrtThreadingOptions { GlobalIntraOpNumThreads = globalThreads };
        return OrtEnv.CreateInstanceWithOptions(ref options);
    }

    /// <summary>Where a tensor's bytes lie, so that they can be read with no copy.</summary>
    public static long Address(OrtValue tensor)
    {
        fixed (byte* data = tensor.GetTensorMutableRawData()) return (long)data;
    }

    /// <summary>Reads each string's length as a long, then all their UTF-8 bytes.</summary>
    public static string[] Strings(long address, int count)
    {
        var strings = new string[count];
        var text = (byte*)address + 8L * count;
        for (var i = 0; i < count; i++)
        {
            var length = (int)((long*)address)[i];
            strings[i] = Encoding.UTF8.GetString(text, length);
            text += length;
        }
        return strings;
    }

    /// <summary>A tensor that holds these strings.</summary>
    public static OrtValue StringTensor(string[] strings, long[] shape)
    {
        var tensor = OrtValue.CreateTensorWithEmptyStrings(OrtAllocator.DefaultInstance, shape);
        for (var i = 0; i < strings.Length; i++) tensor.StringTensorSetElementAt(strings[i].AsSpan(), i);
        return tensor;
    }

    /// <summary>A map that takes over these two tensors.</summary>
    public static OrtValue Map(OrtValue keys, OrtValue values) => OrtValue.CreateMap(ref keys, ref values);

    /// <summary>A managed copy of native memory.</summary>
    public static T[] Numbers<T>(long address, int count) where T : unmanaged =>
        new ReadOnlySpan<T>((void*)address, count).ToArray();

    /// <summary>An input for the second route, over these elements.</summary>
    public static NamedOnnxValue Dense<T>(string name, T[] elements, int[] shape) =>
        NamedOnnxValue.CreateFromTensor(name, new DenseTensor<T>(elements, shape));

    /// <summary>A tensor's dimensions.</summary>
    public static int[] Shape<T>(Tensor<T> tensor) => tensor.Dimensions.ToArray();

    /// <summary>Lays elements out as the harness stores a tensor.</summary>
    public static byte[] Pack<T>(IEnumerable<T> elements) where T : unmanaged =>
        MemoryMarshal.AsBytes(elements.ToArray().AsSpan()).ToArray();

    /// <summary>Writes each string's length as a long, then all their UTF-8 bytes.</summary>
    public static byte[] PackStrings(IEnumerable<string> strings)
    {
        var encoded = strings.Select(Encoding.UTF8.GetBytes).ToArray();
        var packed = new MemoryStream();
        foreach (var utf8 in encoded) packed.Write(BitConverter.GetBytes((long)utf8.Length));
        foreach (var utf8 in encoded) packed.Write(utf8);
        return packed.ToArray();
    }
}
