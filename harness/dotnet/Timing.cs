using System.Diagnostics;
using Microsoft.ML.OnnxRuntime;

namespace OrtParity;

/// <summary>Times calls inside the CLR, so that pythonnet is not charged to them.</summary>
public static class Timing
{
    static double SecondsSince(long start) => (double)(Stopwatch.GetTimestamp() - start) / Stopwatch.Frequency;

    /// <summary>Seconds to load ONNX Runtime and create its environment.</summary>
    public static double Loading()
    {
        var start = Stopwatch.GetTimestamp();
        OrtEnv.Instance();
        return SecondsSince(start);
    }

    /// <summary>Seconds to open a session. Disposing of it is not counted.</summary>
    public static double Session(string path, SessionOptions options)
    {
        var start = Stopwatch.GetTimestamp();
        using var session = new InferenceSession(path, options);
        return SecondsSince(start);
    }

    /// <summary>Nanoseconds for each run, with the release of its outputs.</summary>
    public static long[] Runs(InferenceSession session, string[] names, OrtValue[] values, int count)
    {
        var nanoseconds = new long[count];
        using var options = new RunOptions();
        for (var i = 0; i < count; i++)
        {
            var start = Stopwatch.GetTimestamp();
            session.Run(options, names, values, session.OutputNames).Dispose();
            nanoseconds[i] = (long)(1e9 * SecondsSince(start));
        }
        return nanoseconds;
    }
}
