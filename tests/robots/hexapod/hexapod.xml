<mujoco model="hexapod">
  <!-- 50 kg, drawn facing +y: includes, a mesh and a texture in a folder, position actuators, a keyframe
       that also places a crate, and feet that meet the ground through explicit pairs alone. -->
  <compiler angle="radian" assetdir="meshes"/>
  <default>
    <joint range="-1 1" armature="0.05"/>
    <geom type="capsule" size="0.03" mass="1" contype="0" conaffinity="0" rgba="0.3 0.3 0.35 1"/>
    <position kp="400" ctrlrange="-0.5 0.5" forcerange="-120 120"/>
  </default>
  <asset>
    <mesh name="hull" file="hull shape.obj"/>
    <texture name="paint" type="cube" file="paint.png"/>
    <material name="paint" texture="paint"/>
  </asset>
  <worldbody>
    <geom name="ground" type="plane" size="0 0 1" contype="1"/>
    <body name="base" pos="0 0 0.5">
      <freejoint/>
      <body name="hull">
        <geom type="mesh" mesh="hull" mass="32" conaffinity="1" material="paint" rgba="1 1 1 1"/>
      </body>
      <include file="parts/legs.xml"/>
    </body>
    <body name="crate" pos="2 0 0.2">
      <freejoint/>
      <geom type="box" size="0.2 0.2 0.2" conaffinity="1"/>
    </body>
  </worldbody>
  <include file="parts/drives.xml"/>
  <keyframe>
    <key name="stand" qpos="1 1 0.5 1 0 0 0
      0 0.1 0  0 0.1 0  0 0.1 0  0 0.1 0  0 0.1 0  0 0.1 0
      2 0 0.2 1 0 0 0"/>
  </keyframe>
</mujoco>
