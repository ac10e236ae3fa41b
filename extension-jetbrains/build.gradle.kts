// The release build: `gradle buildPlugin verifyPlugin [-Pserver=PROGRAM] [-Pnotices=FILE]`.
// Without -Pserver it makes a release build of the server. FILE has its dependencies' licences.

plugins {
  java
  id("org.jetbrains.intellij.platform") version "2.18.1"
}

group = "dev.turnback"
version = "0.1.0"

val checkout = layout.projectDirectory.dir("..")
val generator = sourceSets.create("generator")

repositories {
  mavenCentral()
  intellijPlatform { defaultRepositories() }
}

dependencies {
  intellijPlatform {
    intellijIdea("2026.2")
    bundledPlugin("org.jetbrains.plugins.terminal")
    // The tabs' API is in a module of that plugin.
    bundledModule("intellij.terminal.frontend")
  }
  // The plugin itself uses the IDE's Gson. A second copy leads to linkage errors.
  add(generator.implementationConfigurationName, "com.google.code.gson:gson:2.10")
}

// The IDE's own classes need this compiler.
java.toolchain.languageVersion = JavaLanguageVersion.of(25)

tasks.withType<JavaCompile>().configureEach {
  options.release = 17
  options.encoding = "UTF-8"
}

intellijPlatform {
  buildSearchableOptions = false
  instrumentCode = false
  pluginConfiguration {
    ideaVersion {
      sinceBuild = "262"
      untilBuild = provider { null }
    }
  }
  pluginVerification { ides { recommended() } }
}

val generateProtocol =
  tasks.register<JavaExec>("generateProtocol") {
    val schema = checkout.file("protocol/schema.json").asFile
    val output = layout.buildDirectory.dir("generated/protocol").get().asFile
    inputs.file(schema)
    outputs.dir(output)
    classpath = generator.runtimeClasspath
    mainClass = "dev.turnback.generator.Generate"
    args(schema.path, output.path)
    doFirst { output.deleteRecursively() }
  }

sourceSets.main { java.srcDir(generateProtocol) }

val buildServer =
  tasks.register<Exec>("buildServer") {
    workingDir = checkout.asFile
    commandLine("cargo", "build", "--release", "--locked", "--target-dir", "target")
  }

tasks.prepareSandbox {
  val given = providers.gradleProperty("server").orNull
  if (given == null) dependsOn(buildServer)
  from(given ?: checkout.file("target/release/turnback")) {
    into(pluginName.map { "$it/bin" })
    rename { if (it.endsWith(".exe")) "turnback.exe" else "turnback" }
    filePermissions { unix("755") }
  }
  from(listOf("MIT", "APACHE").map { checkout.file("LICENSE-$it") }) { into(pluginName) }
  providers.gradleProperty("notices").orNull?.let { from(it) { into(pluginName) } }
}
