"""One inference in one binding with no harness: the floor under any tool that runs all three.

Usage: bare_binding.py BINDING SETTINGS_JSON MODEL INPUTS_JSON, where INPUTS_JSON maps names to [type, shape].
"""

import json
import os
import sys

import numpy as np

binding, settings, model = sys.argv[1], json.loads(sys.argv[2]), sys.argv[3]
feed = {name: np.ones(shape, type) for name, (type, shape) in json.loads(sys.argv[4]).items()}

if binding == "python":
    import onnxruntime

    onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"]).run(None, feed)
elif binding == "java":
    import jpype
    import jpype.nio

    flags = ["-Xrs", "-XX:-UsePerfData", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    flags.append(f"-Donnxruntime.native.path={settings['native']}")
    jpype.startJVM(*flags, jvmpath=settings["jvm"], classpath=[f"{settings['package']}/classes.jar"])
    ort = jpype.JPackage("ai").onnxruntime
    env, tensors = ort.OrtEnvironment.getEnvironment(), jpype.java.util.HashMap()
    for name, array in feed.items():
        buffer = jpype.nio.convertToDirectBuffer(array).order(jpype.java.nio.ByteOrder.nativeOrder())
        java_type = ort.OnnxJavaType.INT64 if array.dtype == np.int64 else ort.OnnxJavaType.FLOAT
        tensors.put(name, ort.OnnxTensor.createTensor(env, buffer, jpype.JLong[:](array.shape), java_type))
    for entry in env.createSession(model).run(tensors):
        entry.getValue().getByteBuffer()
else:
    import clr_loader
    import pythonnet

    config = f"{settings['package']}/Bridge.runtimeconfig.json"
    pythonnet.load(clr_loader.get_coreclr(runtime_config=config, dotnet_root=settings["root"]))
    import System

    System.Reflection.Assembly.LoadFrom(f"{settings['package']}/Microsoft.ML.OnnxRuntime.dll")
    import Microsoft.ML.OnnxRuntime as ort

    types = ort.Tensors.TensorElementType
    values = [
        ort.OrtValue.CreateTensorValueWithData(
            ort.OrtMemoryInfo.DefaultInstance,
            types.Int64 if array.dtype == np.int64 else types.Float,
            System.Array[System.Int64](array.shape),
            System.IntPtr(System.Int64(array.ctypes.data)),
            array.nbytes,
        )
        for array in feed.values()
    ]
    session = ort.InferenceSession(model)
    names = session.OutputNames
    session.Run(ort.RunOptions(), System.Array[str](list(feed)), System.Array[ort.OrtValue](values), names)

# A bridge's teardown is not the binding's cost.
os._exit(0)
