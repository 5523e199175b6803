<?xml version="1.0" encoding="UTF-8"?>
<!-- Fetches ONNX Runtime's jar, through whatever mirrors the user's settings.xml names. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>ort-parity</groupId>
  <artifactId>java-binding</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <build>
    <defaultGoal>org.apache.maven.plugins:maven-dependency-plugin:copy</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <artifactItems>
            <artifactItem>
              <groupId>com.microsoft.onnxruntime</groupId>
              <artifactId>${ort.artifact}</artifactId>
              <version>${ort.version}</version>
              <destFileName>onnxruntime.jar</destFileName>
            </artifactItem>
          </artifactItems>
          <outputDirectory>${project.basedir}</outputDirectory>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
