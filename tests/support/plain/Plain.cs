// Shows .NET's known differences with no bridge and no adapter. Prints "name: what happened" for each.
using System;
using System.Linq;
using Microsoft.ML.OnnxRuntime;

var session = new InferenceSession("not-utf8.onnx");
var results = session.Run(new RunOptions(), Array.Empty<string>(), Array.Empty<OrtValue>(), session.OutputNames);
Console.WriteLine($"not-utf8: {(int)results[0].GetStringElement(0).Last():x}");
results.Dispose();
Console.WriteLine($"disposed-results: {results.Count} values");
session.Dispose();
Console.WriteLine($"disposed-session: {session.OutputMetadata.Count} described");

var options = new SessionOptions();
options.Dispose();
options.IntraOpNumThreads = 1;
Console.WriteLine("disposed-options: no crash");
